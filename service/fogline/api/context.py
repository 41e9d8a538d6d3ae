"""What the routes work with."""

import threading
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from fogline.api.desk import GradingDesk
from fogline.housekeeping import Housekeeping
from fogline.settings import Settings
from fogline.store.store import Store
from fogline.tally import Tally


@dataclass(frozen=True)
class Service:
    settings: Settings
    store: Store
    desk: GradingDesk
    housekeeping: Housekeeping
    tally: Tally
    stopping: threading.Event = field(default_factory=threading.Event)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
