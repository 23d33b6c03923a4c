"""Streamlit's socket without a browser, so that a test can send what no page would."""

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect


def open_socket(app, client=None, **options):
    cookies = "; ".join(map("=".join, client.cookies.items())) if client else ""
    address = f"ws://127.0.0.1:{app.port}/_stcore/stream"
    return connect(address, additional_headers={"Cookie": cookies}, proxy=None, max_size=None, **options)


def drawn(socket, name, values=None):
    """Run a page, and yield what it draws. `values` sets widgets by their ids, where True is a press."""
    asked = BackMsg()
    asked.rerun_script.page_name = name
    for key, value in (values or {}).items():
        field = "trigger_value" if value is True else "string_value"
        asked.rerun_script.widget_states.widgets.add(id=key, **{field: value})
    socket.send(asked.SerializeToString())
    while True:
        message = ForwardMsg.FromString(socket.recv(120))
        if message.HasField("script_finished") and message.script_finished == message.FINISHED_SUCCESSFULLY:
            return
        for holder in (message.delta.new_element, message.delta.add_block):
            if kind := holder.WhichOneof("type"):
                assert kind != "exception", holder
                yield getattr(holder, kind)


def run_page(socket, name, values=None):
    """Returns the id of each usable widget, by its label."""
    widgets = [each for each in drawn(socket, name, values) if getattr(each, "id", "") and hasattr(each, "disabled")]
    return {each.label: each.id for each in widgets if hasattr(each, "label") and not each.disabled}
