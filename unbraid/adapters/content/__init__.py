"""What a platform's message says and who said it. The live adapters and the file readers share it.

Nothing here uses an SDK or the network, and no field is trusted to have its documented type.
"""
