import email
import email.policy
import json
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller

from tests.dags.processes import free_ports


@pytest.fixture(scope="session")
def mail_server():
    """Starts an SMTP server on loopback. It gives the mails so far, and the variable that leads Airflow to it."""

    @contextmanager
    def start():
        mails = []

        async def keep(server, session, envelope):
            mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

        handler = SimpleNamespace(handle_DATA=keep)
        server = Controller(handler, "127.0.0.1", *free_ports(1), server_hostname="localhost", ready_timeout=120)
        extra = {"from_email": "dishlens@example.org", "disable_ssl": True, "disable_tls": True}
        connection = {"conn_type": "smtp", "host": server.hostname, "port": server.port, "extra": extra}
        server.start()
        try:
            yield mails, {"AIRFLOW_CONN_SMTP_DEFAULT": json.dumps(connection)}
        finally:
            server.stop()

    return start
