import select

import psycopg
from django.db.backends.postgresql import base
from psycopg.pq import ExecStatus


class DatabaseWrapper(base.DatabaseWrapper):
    def is_usable(self) -> bool:
        """Runs before each request's first query. Django's waits for ever on a frozen server."""
        if self.connection is None:
            return False
        link = self.connection.pgconn
        try:
            link.send_query(b"SELECT 1")
            reply = select.poll()
            reply.register(link.socket, select.POLLIN)
            if not reply.poll(1000 * int(self.settings_dict["OPTIONS"]["connect_timeout"])):
                return False
            statuses = [result.status for result in iter(link.get_result, None)]
        except psycopg.Error:
            return False
        return statuses == [ExecStatus.TUPLES_OK]
