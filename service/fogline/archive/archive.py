"""The archive as a whole: its parts on one database."""

from fogline.archive.database import Database
from fogline.archive.people import People
from fogline.config.settings import Settings


class Archive:
    def __init__(self, settings: Settings) -> None:
        self.database = Database.of(settings)
        self.people = People(self.database)

    def close(self) -> None:
        self.database.close()
