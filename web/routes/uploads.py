"""Uploads, streamed to disk. Streamlit's own would sit in memory."""

import os
import time

import anyio
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from web.context import store
from web.routes.calls import call, limited_body
from workflows import model_choice
from workflows.detection import jobs
from workflows.footage.inputs import MAX_FILE_BYTES, MAX_TELEMETRY_BYTES, TOO_LARGE


class FootageUpload(BaseModel):
    collection: str
    detail: str
    bytes: int
    sampling: jobs.Sampling = jobs.Sampling()
    # From and To as they stand in their fields, in place of the sampling's.
    range: tuple[str, str] | None = None


def open_job(asked: FootageUpload) -> int:
    store().media.require_space(asked.bytes)
    models = model_choice.at_hand(model_choice.chosen(store(), asked.collection))
    sampling = asked.sampling.between(*asked.range) if asked.range else asked.sampling
    return jobs.open_job(store(), jobs.Request(asked.collection, models, asked.detail, sampling))


async def upload(request: Request) -> Response:
    path = store().media.scratch_path()
    try:
        async with await anyio.open_file(path, "wb") as file:
            async for chunk in limited_body(request, MAX_FILE_BYTES, TOO_LARGE):
                await file.write(chunk)
        # A video that names no start is dated by when it was last written.
        if (modified_ms := request.query_params.get("modified", "")).isdecimal() and len(modified_ms) < 14:
            os.utime(path, (time.time(), int(modified_ms) / 1000))
        name = request.query_params.get("name") or "upload"
        taken = await run_in_threadpool(jobs.add_upload, store(), request.path_params["job_id"], name, path)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return JSONResponse({"cancelled": not taken})


async def sidecar(request: Request) -> Response:
    content = b"".join([chunk async for chunk in limited_body(request, MAX_TELEMETRY_BYTES, "the file is too large")])
    name = request.query_params.get("name", "")
    await run_in_threadpool(jobs.add_sidecar, store(), request.path_params["job_id"], name, content)
    return JSONResponse({"cancelled": False})


ROUTES = [
    call(open_job),
    Route("/jobs/{job_id:int}/files", upload, methods=["PUT"]),
    Route("/jobs/{job_id:int}/sidecars", sidecar, methods=["PUT"]),
]
