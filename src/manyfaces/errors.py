"""The errors that a user can cause and mend. Each message is one line that names the cause."""


class ManyfacesError(Exception):
    """Base of every error below. The command line prints these without a traceback."""


class SettingError(ManyfacesError, ValueError):
    """A value that the model or the command cannot take."""


class PhotoError(ManyfacesError, ValueError):
    """A photo that cannot be read, or holds no usable face."""


class ModelError(ManyfacesError):
    """A model folder that is missing, damaged or of the wrong kind."""


class OutputError(ManyfacesError):
    """A result that cannot be written where it was asked for."""


class DataError(ManyfacesError):
    """Training data that cannot be used."""


class TrainingError(ManyfacesError):
    """A training run that cannot start or go on."""
