"""Every key in Redis. A change that makes stored data unreadable needs a new FORMAT."""

FORMAT = 1

FORMAT_KEY = "fogline:format"
RULES = "fogline:rules"
READINGS = "fogline:readings"
ALERTS = "fogline:alerts"
CAMERAS = "fogline:cameras"
CAMERAS_VERSION = "fogline:cameras-version"
MISSING_CAMERAS = "fogline:missing-cameras"
LEAVING_CAMERAS = "fogline:leaving-cameras"
FIRST_PLACES = "fogline:first-places"  # Where each camera stood before its first edit, for 0.2.0's events.
WRITE_PROBE = "fogline:write-probe"
DATA_LOST_AT = "fogline:data-lost-at"
ALERTING = "fogline:alerting"
WORKERS = "fogline:workers"
COUNTS = "fogline:counts"
AUDIT = "fogline:audit"
AUDITED_SETTINGS = "fogline:audited-settings"
USERS = "fogline:users"  # A copy of the database's, for while that is away.
SITE_CHANGES = "fogline:site-changes"  # These three wait for the archive.
EVENT_CONTEXTS = "fogline:event-contexts"
EVENT_PICTURES = "fogline:event-pictures"
CORRECTIONS = "fogline:corrections"  # 0.2.0's, until the archive has taken them.


def session(digest: str) -> str:
    return f"fogline:session:{digest}"


def browser(digest: str) -> str:
    return f"fogline:browser:{digest}"


def guesses(digest: str) -> str:
    return f"fogline:guesses:{digest}"


def status(camera: str) -> str:
    return f"fogline:status:{camera}"


def lease(camera: str) -> str:
    return f"fogline:lease:{camera}"


def track(camera: str) -> str:
    return f"fogline:track:{camera}"


def history(camera: str) -> str:
    """0.2.0's, until the archive has taken it."""
    return f"fogline:history:{camera}"


def picture(camera: str) -> str:
    return f"fogline:picture:{camera}"


def memory(camera: str) -> str:
    return f"fogline:memory:{camera}"


def freshness(camera: str) -> str:
    return f"fogline:freshness:{camera}"


def clear_view(camera: str) -> str:
    return f"fogline:clear-view:{camera}"


def alert_picture(alert_id: str) -> str:
    return f"fogline:alert-picture:{alert_id}"


def correction_picture(correction_id: str) -> str:
    return f"fogline:correction-picture:{correction_id}"


def webhook_lease(name: str) -> str:
    return f"fogline:webhook-lease:{name}"


def set_aside(webhook: str) -> str:
    return f"fogline:set-aside:{webhook}"


def webhook_group(name: str) -> str:
    """A consumer group on ALERTS."""
    return f"webhook:{name}"


def alert_life(alert_id: str) -> str:
    return f"fogline:alert-life:{alert_id}"
