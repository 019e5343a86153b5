"""What AWS's error codes mean."""

import re

from auditor.clouds.aws.operations import is_write, permission
from auditor.clouds.errors import CloudError, Denied, Gone, InUse, NotOffered, Throttled, Unavailable

_THROTTLED = re.compile(
    r".*Throttl.*|RequestLimitExceeded|TooManyRequests.*|SlowDown|PriorRequestNotComplete|ResourceContention"
)
_UNAVAILABLE = re.compile(r"Internal.*|.*ServiceUnavailable.*|Unavailable|ServiceFailure|RequestTimeout.*")
_DENIED = re.compile(r"AccessDenied.*|UnauthorizedOperation|AllAccessDisabled")
_BAD_CREDENTIALS = re.compile(
    r"AuthFailure|InvalidClientTokenId|InvalidAccessKeyId|UnrecognizedClient.*|ExpiredToken.*|RequestExpired"
    r"|InvalidToken|.*Signature.*|AuthorizationHeaderMalformed"
)
_GONE = re.compile(
    r".+NotFound(Exception)?|NoSuch.+|InvalidPlacementGroup\.Unknown|InvalidAMIID\.Unavailable|Gateway\.NotAttached"
)
_IN_USE = re.compile(
    r".*InUse|.*NotEmpty|Incorrect.*State|DependencyViolation|DeleteConflict|ConcurrentModification"
    r"|ScalingActivityInProgress|ExistingVpcEndpointConnections|OperationAborted"
)
# Where a general code means something particular for one operation: (code, words of the message, meaning).
_PARTICULAR: dict[str, tuple[tuple[str, str, type[CloudError]], ...]] = {
    "DeleteAutoScalingGroup": (("ValidationError", "not found", Gone),),
    "ChangeResourceRecordSets": (("InvalidChangeBatch", "not found", Gone),),
    "DeleteNetworkInterface": (("InvalidParameterValue", "in use", InUse),),
    "ReleaseAddress": (("AuthFailure", "permission to access the specified resource", InUse),),
    # Regions without Wavelength zones lack the call. For any other listing these codes are a gap.
    "DescribeCarrierGateways": (("UnsupportedOperation", "", NotOffered), ("InvalidAction", "", NotOffered)),
}
_EC2_ID = re.compile(r"\b[a-z]+-[0-9a-f]{8,17}\b")
_LONGEST_MESSAGE = 300


def translate(service: str, operation: str, code: str, message: str, status: int = 400) -> CloudError:
    action = permission(service, operation)
    text = f"{action}: {code}" + (f": {message[:_LONGEST_MESSAGE]}" if message and message != code else "")
    for known, words, meaning in _PARTICULAR.get(operation, ()):
        if code == known and words in message:
            return meaning(text)
    # The next two leave out AWS's message, which can quote the signed request with its token.
    if _BAD_CREDENTIALS.fullmatch(code):
        return CloudError(f"{action}: {code}: AWS does not accept the credentials")
    if _DENIED.fullmatch(code):
        by_policy = " by a service control policy" if "service control policy" in message else ""
        return Denied(f"{action} is denied{by_policy} ({code})", action)
    if _THROTTLED.fullmatch(code) or status == 429:
        return Throttled(text)
    if _UNAVAILABLE.fullmatch(code) or status >= 500:
        return Unavailable(text)
    if _GONE.fullmatch(code):
        return Gone(text)
    if _IN_USE.fullmatch(code) and is_write(operation):
        return InUse(text, tuple(dict.fromkeys(_EC2_ID.findall(message)[1:])))  # the first id is its own
    return CloudError(text)
