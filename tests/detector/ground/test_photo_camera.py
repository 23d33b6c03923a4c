import random

import pytest
from PIL import Image, ImageFile, ImageOps
from PIL.ExifTags import GPS, Base
from PIL.PngImagePlugin import PngInfo
from PIL.TiffImagePlugin import IFDRational
from pillow_heif import from_pillow

from detector.ground.photo_camera import read_camera
from detector.ground.projection import locate, why_not_projected
from detector.photos import read_photo
from tests.detector.ground.made_up import FIX, east_north, metadata

# A 4:3 sensor with film's diagonal is 34.61 mm wide.
FOCAL = 24 / 34.613


@pytest.fixture
def camera_of(tmp_path):
    def read(size_wh=(400, 300), **options):
        Image.new("RGB", size_wh).save(tmp_path / "photo", "JPEG", **metadata(**options))
        return read_camera(tmp_path / "photo")

    return read


def test_a_real_dji_photo(shared):
    camera = read_camera(shared / "files/drone/DJI_0018.JPG")
    assert (camera.latitude, camera.longitude) == pytest.approx((46.8426071, -91.9945599), abs=1e-7)
    assert (camera.height_m, camera.yaw_deg, camera.pitch_deg, camera.roll_deg) == (39.8, 45, -89.9, 0)
    # The lens is 3.61 mm and the sensor 6.17 mm wide, though this is a 16:9 picture.
    assert camera.focal == pytest.approx(3.61 / 6.17, rel=0.02)
    assert why_not_projected(camera) is None


def test_files_without_a_position(shared, tmp_path):
    paths = [*(shared / "files/refuse").iterdir(), *(shared / "files/photos").glob("[!D]*"), tmp_path / "absent"]
    assert {read_camera(path) for path in paths} == {None}


@pytest.mark.parametrize("kind", ["JPEG", "MPO", "TIFF", "PNG", "WEBP", "AVIF", "HEIC"])
def test_every_format_is_read_without_decoding(tmp_path, monkeypatch, camera_of, kind):
    expected, image, options = camera_of(), Image.new("RGB", (64, 48)), metadata()
    if kind == "TIFF":
        options["exif"][Base.XMLPacket] = options["xmp"]
    if kind == "PNG":
        options["pnginfo"] = PngInfo()
        options["pnginfo"].add_itxt("XML:com.adobe.xmp", options["xmp"].decode())
    if kind == "MPO":
        options |= {"save_all": True, "append_images": [image]}
    options["exif"] = options["exif"].tobytes()
    if kind == "HEIC":
        from_pillow(image).save(tmp_path / "file", **options)
    else:
        image.save(tmp_path / "file", kind, **options)
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda _: pytest.fail("decoded"))
    assert read_camera(tmp_path / "file") == expected
    assert (expected.latitude, expected.longitude, expected.focal) == pytest.approx((-33.5, -70.25, FOCAL), abs=1e-4)


def test_elements_read_as_attributes_do(camera_of):
    assert camera_of(elements=True) == camera_of()


@pytest.mark.parametrize("tag", ["GpsLongitude", "GpsLongtitude"])
def test_a_position_in_xmp_alone(camera_of, tag):
    camera = camera_of(gps={}, GpsLatitude="+1.5", **{tag: "-2.5"})
    assert (camera.latitude, camera.longitude) == (1.5, -2.5)


@pytest.mark.parametrize(
    "options",
    [
        {"gps": FIX | {GPS.GPSLatitude: (0, 0, 0), GPS.GPSLongitude: (0, 0, 0)}},
        {"gps": FIX | {GPS.GPSLatitude: (33, IFDRational(0, 0), 0)}},
        {"gps": FIX | {GPS.GPSLatitude: (95, 0, 0)}},
        {"gps": FIX | {GPS.GPSLongitudeRef: ""}},
        {"gps": FIX | {GPS.GPSStatus: "V"}},
        {"GpsStatus": "Invalid"},
        {"GpsLatitude": "33.5", "GpsLongitude": "-70.25"},
    ],
)
def test_a_doubtful_fix_is_no_fix(camera_of, options):
    assert camera_of(**options) is None


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"RelativeAltitude": None, "AbsoluteAltitude": "+300"}, "no height"),
        ({"RelativeAltitude": "nan"}, "no height"),
        ({"GimbalYawDegree": "north"}, "no heading"),
        ({"GimbalPitchDegree": "+0.00"}, "no gimbal angles"),
        ({"details": {Base.FocalLengthIn35mmFilm: 0}}, "no focal length"),
        ({"details": {Base.ExifImageWidth: 4000, Base.ExifImageHeight: 2250}}, "cropped"),
        ({"size_wh": (400, 200)}, "cropped"),
        ({"size_wh": (300, 400)}, "turned"),
    ],
)
def test_missing_knowledge_is_named(camera_of, options, reason):
    assert reason in why_not_projected(camera_of(**options))


def test_resized_and_16_by_9_pictures_keep_the_focal_length(camera_of):
    resized = camera_of((200, 150), details={Base.ExifImageWidth: 4000, Base.ExifImageHeight: 3000})
    assert resized == camera_of() == camera_of((320, 180))
    assert camera_of((300, 200)).focal == pytest.approx(24 / 36)


def test_calibrated_focal_length(camera_of):
    assert camera_of(CalibratedFocalLength="3666.67", CalibratedOpticalCenterX="2640").focal == 3666.67 / 5280
    another_lens = camera_of(CalibratedFocalLength="24000", CalibratedOpticalCenterX="2640")
    assert another_lens.focal == pytest.approx(FOCAL, abs=1e-4)


def test_digital_zoom_narrows_the_view_and_the_radius_allows_for_its_being_counted_already(camera_of):
    plain, zoomed = camera_of(), camera_of(details={Base.DigitalZoomRatio: 2})
    (wide,), (narrow,) = (locate(camera, (400, 300), [400, 0, 400, 0]) for camera in (plain, zoomed))
    assert east_north(narrow, plain) == pytest.approx([metres / 2 for metres in east_north(wide, plain)], abs=0.01)
    assert narrow.radius_m > sum(metres**2 for metres in east_north(wide, narrow)) ** 0.5


def test_a_mini_faces_the_way_it_flies(camera_of):
    assert camera_of(tags={Base.Model: "FC7303"}, FlightYawDegree="120").yaw_deg == 120
    assert camera_of(tags={Base.Model: "ZH20T"}, FlightYawDegree="120").yaw_deg == 0


def place_of_the_white_square(path):
    rgb, camera = read_photo(path).rgb, read_camera(path)
    rows, columns = (rgb[..., 0] > 128).nonzero()
    box = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    return east_north(locate(camera, (rgb.shape[1], rgb.shape[0]), box)[0], camera)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_orientation_does_not_move_anyone(tmp_path, orientation):
    image = Image.new("RGB", (160, 120))
    image.paste("white", (120, 16, 128, 32))
    for name, turn in (("plain", 1), ("tagged", orientation)):
        options = metadata(tags={Base.Orientation: turn}, GimbalPitchDegree="-50")
        image.save(tmp_path / name, "JPEG", **options)
    from_pillow(image).save(tmp_path / "heic", exif=options["exif"].tobytes(), xmp=options["xmp"])
    copies = ["tagged", "heic"]
    if orientation >= 5:
        image.getexif()[Base.Orientation] = {6: 8, 8: 6}.get(orientation, orientation)
        ImageOps.exif_transpose(image).save(tmp_path / "turned and tagged back", "JPEG", **options)
        copies.append("turned and tagged back")
    for name in copies:
        assert place_of_the_white_square(tmp_path / name) == pytest.approx(
            place_of_the_white_square(tmp_path / "plain")
        )


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damaged_headers_never_raise(tmp_path, camera_of):
    whole, content, chance = camera_of(), (tmp_path / "photo").read_bytes(), random.Random(0)
    results = set()
    for _ in range(400):
        damaged = bytearray(content)
        damaged[chance.randrange(700)] = chance.randrange(256)
        (tmp_path / "damaged").write_bytes(damaged)
        if camera := read_camera(tmp_path / "damaged"):
            locate(camera, (400, 300), [0, 0, 10, 10])
        results.add(camera)
    assert {whole, None} <= results


SKYDIO = (
    '<drone-skydio:VehicleOrientationNED drone-skydio:Roll="9" drone-skydio:Pitch="9" drone-skydio:Yaw="9"/>'
    "<drone-skydio:RelativeAltitude>50</drone-skydio:RelativeAltitude>"
)


@pytest.mark.parametrize(
    "xmp",
    [
        '<a drone-parrot:CameraRollDegree="0" drone-parrot:CameraPitchDegree="-45" drone-parrot:CameraYawDegree="90">'
        "<Camera:AboveGroundAltitude>50000/1000</Camera:AboveGroundAltitude>",
        '<a Camera:Yaw="90" Camera:Pitch="45" Camera:Roll="0" Camera:AboveGroundAltitude="50">',
        '<a Camera:Yaw="90" Camera:Pitch="-45" Camera:Roll="0" Camera:AboveGroundAltitude="50">',
        '<a drone:GimbalYawDegree="90" drone:GimbalPitchDegree="-45" drone:GimbalRollDegree="0"'
        ' drone:RelativeAltitude="50">',
        '<drone-skydio:CameraOrientationNED drone-skydio:Roll="0" drone-skydio:Pitch="-45" drone-skydio:Yaw="90"/>'
        + SKYDIO,
        '<drone-skydio:CameraOrientationNED rdf:parseType="Resource">\n<drone-skydio:Roll>0</drone-skydio:Roll>'
        "<drone-skydio:Pitch>-45</drone-skydio:Pitch><drone-skydio:Yaw>90</drone-skydio:Yaw>"
        "</drone-skydio:CameraOrientationNED>" + SKYDIO,
    ],
    ids=["Parrot", "older Autel", "Autel XL715", "Autel", "Skydio", "Skydio in elements"],
)
def test_other_makers(tmp_path, xmp):
    Image.new("RGB", (400, 300)).save(tmp_path / "a.jpg", **metadata() | {"xmp": xmp.encode()})
    camera = read_camera(tmp_path / "a.jpg")
    (position,) = locate(camera, (400, 300), [(200, 150, 200, 150)])
    assert east_north(position, camera) == pytest.approx((50, 0), abs=0.01)


def test_a_true_focal_length_needs_the_sensors_size(camera_of):
    lens = {Base.FocalLengthIn35mmFilm: 0, Base.FocalLength: 8.8}
    assert camera_of(details=lens, tags={Base.Model: "FC6310\0"}).focal == pytest.approx(8.8 / 13.2)
    pitch = {Base.FocalPlaneXResolution: 400, Base.FocalPlaneResolutionUnit: 3}
    assert camera_of(details=lens | pitch).focal == pytest.approx(0.88)
    assert "sensor is not known" in why_not_projected(camera_of(details=lens))
    assert why_not_projected(camera_of(size_wh=(640, 520))) is None
