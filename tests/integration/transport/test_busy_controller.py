"""With many PCs the controller itself can be late. That is not taken for a PC's silence."""

import select
import socket
import time

from support.winrm_pcs import Pcs

from gpulab.transport.http_socket import Wire


def test_a_reply_that_has_arrived_is_read_after_its_deadline(tmp_path):
    with Pcs(tmp_path) as pcs, socket.create_connection(("127.0.0.1", port := pcs.server().port)) as sock:
        wire = Wire(sock, "127.0.0.1", port)
        wire.send({}, b"", time.monotonic() + 0.3)
        select.select([sock], [], [], 30)
        time.sleep(0.3)
        assert wire.receive().status == 401
