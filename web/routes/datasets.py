"""A data set's files, streamed to disk with their folders kept."""

import anyio
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from base.zips import MAX_EXPANDED_BYTES
from web.context import store
from web.routes.calls import call, limited_body
from workflows.exchange import import_task


class DatasetSize(BaseModel):
    bytes: int


class DatasetUpload(BaseModel):
    key: str


def open_dataset(asked: DatasetSize) -> str:
    return import_task.open_upload(store(), asked.bytes)


def read_dataset(asked: DatasetUpload) -> int:
    return import_task.read_upload(store(), asked.key)


def drop_dataset(asked: DatasetUpload) -> None:
    import_task.drop_upload(store(), asked.key)


async def upload(request: Request) -> Response:
    key, name = request.path_params["key"], request.query_params.get("name", "")
    path = await run_in_threadpool(import_task.upload_target, store(), key, name)
    too_large = f"It is over the limit of {MAX_EXPANDED_BYTES // 10**9} GB."
    async with await anyio.open_file(path, "wb") as file:
        async for chunk in limited_body(request, MAX_EXPANDED_BYTES, too_large):
            await file.write(chunk)
    return JSONResponse(None)


ROUTES = [
    call(open_dataset),
    call(read_dataset),
    call(drop_dataset),
    Route("/datasets/{key}/files", upload, methods=["PUT"]),
]
