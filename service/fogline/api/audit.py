"""Reading the audit trail."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from fogline.api.callers import TheCaller
from fogline.api.context import TheService
from fogline.api.problems import documented
from fogline.archive import audit
from fogline.store.audit import AuditEntry

router = APIRouter(tags=["audit"], responses=documented(404, 503))


class AuditPage(audit.AuditFilter):
    limit: int = Field(100, ge=1, le=10_000)


@router.get("/v1/audit")
def list_audit(
    page: Annotated[AuditPage, Query()],
    request: Request,
    response: Response,
    service: TheService,
    caller: TheCaller,
) -> list[AuditEntry]:
    """Every change, newest first. `Link` names the next page. Only admins see users and sign-ins."""
    database = service.archive.database
    audit.catch_up(database, service.store.audit)  # An answer that lacked the latest changes would mislead.
    with database.reading() as connection:
        found = list(audit.search(connection, page, page.limit + 1, with_accounts=caller.role == "admin"))
    if len(found) > page.limit:
        del found[-1]
        kept = [(name, value) for name, value in request.query_params.multi_items() if name != "before"]
        response.headers["Link"] = f'<?{urlencode([*kept, ("before", found[-1].id)])}>; rel="next"'
    return found
