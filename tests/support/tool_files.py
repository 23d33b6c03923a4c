"""What CVAT, Label Studio and labelme save, for a picture `1.jpg` of 200 x 100. Each shape is within 20, 30, 60, 50."""

CVAT_IMAGES = """<?xml version="1.0" encoding="utf-8"?>
<annotations><version>1.1</version>
<meta><job><labels><label><name>car</name></label><label><name>person</name></label></labels></job></meta>
<image id="0" name="1.jpg" subset="Validation" width="200" height="100">
<box label="person" occluded="1" xtl="20" ytl="30" xbr="60" ybr="50"><attribute name="posture">lying</attribute></box>
<box label="person" xtl="30.00" ytl="20.00" xbr="50.00" ybr="60.00" rotation="90.00"/>
<polygon label="car" points="20,30;60,30;40,50"/>
<ellipse label="car" cx="40" cy="40" rx="10" ry="20" rotation="90"/>
<mask label="car" rle="0, 800" left="20" top="30" width="40" height="20"/>
<polyline label="kerb" points="1,1;5,5"/><tag label="night"/>
</image></annotations>"""
CVAT_TRACKS = """<annotations><version>1.1</version><meta><task><name>gate</name>
<start_frame>0</start_frame><stop_frame>4</stop_frame><frame_filter>step=2</frame_filter><source>gate.mp4</source>
<original_size><width>200</width><height>100</height></original_size></task></meta>
<track id="7" label="person">
<box frame="2" keyframe="1" outside="0" xtl="20" ytl="30" xbr="60" ybr="50"/>
<box frame="4" keyframe="1" outside="1" xtl="20" ytl="30" xbr="60" ybr="50"/>
</track></annotations>"""

SIZED = {"original_width": 200, "original_height": 100}
RECTANGLE = {"x": 10, "y": 30, "width": 20, "height": 20, "rotation": 0}
_VALUES = [
    ("a", RECTANGLE | {"rectanglelabels": ["person"]}),
    ("b", {"x": 30, "y": 30, "width": 10, "height": 40, "rotation": 90, "rectanglelabels": ["person"]}),
    ("c", {"points": [[10, 30], [30, 30], [20, 50]], "polygonlabels": ["car"]}),
    ("d", {"x": 20, "y": 40, "radiusX": 10, "radiusY": 10, "ellipselabels": ["car"]}),
    ("e", RECTANGLE),
    ("e", RECTANGLE | {"labels": ["car"]}),
    ("f", {"choices": ["night"]}),
]
LABEL_STUDIO = [
    {
        "id": 1,
        "annotations": [
            {"was_cancelled": False, "result": [SIZED | {"id": key, "value": each} for key, each in _VALUES]}
        ],
        "predictions": [{"result": [{"value": RECTANGLE | {"rectanglelabels": ["dog"]}}]}],
        "data": {"photo": "/data/upload/3/3fa81c07-1.jpg"},
    }
]

LABELME = {
    "version": "5.5.0",
    "shapes": [
        {"label": "person", "points": [[60, 50], [20, 30]], "group_id": None, "shape_type": "rectangle"},
        {"label": "person", "points": [[20, 30], [60, 30], [60, 50], [20, 50]], "shape_type": "rectangle"},
        {"label": "car", "points": [[20, 30], [30, 30], [30, 40]], "group_id": 1, "shape_type": "polygon"},
        {"label": "car", "points": [[60, 50], [50, 50], [50, 40]], "group_id": 1, "shape_type": "polygon"},
        {"label": "car", "points": [[20, 40], [40, 30], [60, 40], [40, 50]], "shape_type": "rotation"},
        {"label": "car", "points": [[20, 30], [59, 49]], "shape_type": "mask"},
        {"label": "nose", "points": [[25, 35]], "shape_type": "point"},
    ],
    "imagePath": "..\\photos\\1.jpg",
    "imageData": None,
    "imageHeight": 100,
    "imageWidth": 200,
}
