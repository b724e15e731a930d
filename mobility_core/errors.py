"""The errors that are the user's to fix, as opposed to bugs."""


class InputError(ValueError):
    """A file, table or setting cannot be used. The message names the cause and the remedy.

    Messages may quote the user's own text, so show them as plain text, never as markup.
    """
