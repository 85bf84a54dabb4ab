fsw_in.sv
fsw_out.sv
fsw_xbar.sv
flat_switch.sv
