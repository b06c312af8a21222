"""LDS, by Ding, Yang, Wang, Cai, Li and Zhang.

"Who Talks to Whom: Modeling Latent Structures in Dialogue Documents".
"""

from unbraid.core.engine.lds.model import LDSSettings
from unbraid.core.engine.lds.windows import Structure, infer_windows

__all__ = ["LDSSettings", "Structure", "infer_windows"]
