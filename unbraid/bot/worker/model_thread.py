"""The former name of `engine_thread`."""

from unbraid.bot.worker.engine_thread import EngineHungError, EngineThread

__all__ = ["EngineHungError", "ModelThread"]
ModelThread = EngineThread
