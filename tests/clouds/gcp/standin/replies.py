from tests.support.standin import Refusal, Reply


def error(status, reason, message):
    return Reply(
        {"error": {"code": status, "message": message, "errors": [{"reason": reason, "message": message}]}}, status
    )


def refusal(status, reason, message):
    return Refusal(error(status, reason, message))


def found(mapping, key):
    if key not in mapping:
        raise refusal(404, "notFound", f"The resource '{key}' was not found")
    return mapping[key]
