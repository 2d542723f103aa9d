"""The bits of a class's or a field's `access_flags_` that artdump reads."""

ACC_STATIC = 0x8
ACC_FINAL = 0x10
ACC_INTERFACE = 0x200
ACC_ABSTRACT = 0x400
