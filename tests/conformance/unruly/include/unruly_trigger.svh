`ifndef TRIGGER_TAG
`define TRIGGER_TAG 11'h400
`endif
