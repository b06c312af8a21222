"""Bi-CL, by Huang, Zhang, Fei and Liao.

"Conversation Disentanglement with Bi-Level Contrastive Learning", EMNLP 2022.
"""

from unbraid.core.engine.bicl.model import BiCL, Clustering
from unbraid.core.engine.bicl.settings import BiCLSettings, CountBy
from unbraid.core.engine.bicl.windows import Windows

__all__ = ["BiCL", "BiCLSettings", "Clustering", "CountBy", "Windows"]
