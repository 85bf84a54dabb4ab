// Paths are relative to this list: verilator -F load_store_unit.f
load_store_unit.vlt
upli_pkg.sv
lsu_pkg.sv
upli_if.sv
lsu_credits.sv
load_store_unit.sv
