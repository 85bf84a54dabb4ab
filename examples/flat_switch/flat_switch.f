// Top: flat_switch. Read with -F: paths are relative to this list.
+define+FSW_IDS=32
+libext+.v
-y cells
-F rtl/rtl.f
