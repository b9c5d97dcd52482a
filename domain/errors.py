"""Every error that Perdure raises on purpose. Each message gives the cause and the remedy."""


class PerdureError(Exception):
    """The base of Perdure's errors."""


class SettingsError(PerdureError):
    """A setting is missing or wrong."""


class InvalidInput(PerdureError, ValueError):
    """A request, plan, id, answer or definition is malformed or past a limit."""


class NotFound(PerdureError, LookupError):
    """The org has no such Mission, Task, Interaction or artifact."""


class CallbackGone(NotFound):
    """A callback URL has expired, or its Mission has been pruned. Only third parties meet this, as a 410."""


class Refused(PerdureError):
    """The input is well formed, but conflicts with what has already happened."""


class Forbidden(Refused):
    """The caller lacks the grant for this or, at the service, the scope."""


class Overloaded(Refused):
    """The org has as many live Missions as a service allows. Only its remote callers meet this, as a 429."""


class Unavailable(PerdureError):
    """Temporal, Postgres or the blob store cannot be reached. Trying again later may work."""


class CannotServe(PerdureError):
    """This worker lacks something that the Mission was admitted with. The step waits for one that has it."""


class CannotWait(PerdureError):
    """Code asked for a wait that it cannot have. This says nothing of what that code had changed by then."""


class Corrupted(PerdureError):
    """Stored content is missing or does not match its hash."""


class ToolError(PerdureError):
    """Raise this in a tool to say that the call failed and changed nothing. The model reads the message."""


class NoSandbox(ToolError):
    """A command was not run, because this host cannot make the sandbox that it needs."""


class Unvouched(ToolError):
    """Another program's word that a call failed, which does not rule out that part of it happened."""


class AuthRequired(ToolError):
    """Raise this in a tool whose user must first connect an account. The message is put to a person."""
