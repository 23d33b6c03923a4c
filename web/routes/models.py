"""A kept model's checkpoint, for download."""

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from storage.errors import NotFound
from web.context import store
from web.routes.calls import NO_STORE, for_admins
from workflows import model_choice
from workflows.train import registry


def download(request: Request) -> Response:
    path = model_choice.file_of(store(), registry.get(store(), request.path_params["model_id"]).name)
    if not path.is_file():
        raise NotFound("That model's file is missing from the data folder.")
    return FileResponse(path, filename=path.name, headers=NO_STORE)


ROUTES = [for_admins(Route("/models/{model_id:int}/file", download))]
