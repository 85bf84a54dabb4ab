/// One station's route table (10.7), with a combinational look-up for each plane.
/// Reset denies every ID at once. A write is in force from the next cycle.
module ual_switch_route_table
  import ual_switch_pkg::*;
#(
  parameter int unsigned NumStations = 4,
  /// Entries, 2 to 1024. IDs past the end are denied, and writes to them are ignored.
  parameter int unsigned NumRoutes   = 1024
) (
  input  logic                        clk_i,
  input  logic                        rst_ni,
  /// Of every station: a route to a port that does not exist denies.
  input  logic [NumStations-1:0][1:0] bifurcation_i,
  input  logic                        write_i,
  input  logic [9:0]                  write_dst_i,
  input  route_t                      write_route_i,
  /// The destination ID and the ingress port to look up.
  input  logic [NumPlanes-1:0][9:0]   dst_i,
  input  logic [NumPlanes-1:0][1:0]   port_i,
  output logic [NumPlanes-1:0]        permitted_o,
  /// Arbitrary unless permitted.
  output endpoint_t [NumPlanes-1:0]   egress_o
);
  typedef logic [$clog2(NumRoutes)-1:0] index_t;
  typedef logic [$clog2(NumStations)-1:0] station_index_t;

  route_t routes_q[NumRoutes];
  logic [NumRoutes-1:0] programmed_q;  // Lets the table itself be a memory without reset.
  logic write;

  assign write = write_i && 32'(write_dst_i) < NumRoutes;

  always_ff @(posedge clk_i) begin
    if (write) routes_q[index_t'(write_dst_i)] <= write_route_i;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) programmed_q <= '0;
    else if (write) programmed_q[index_t'(write_dst_i)] <= 1'b1;
  end

  for (genvar k = 0; k < NumPlanes; k++) begin : gen_lookup
    index_t index;
    route_t route;
    logic [1:0] egress_bifurcation;
    logic in_table, programmed, port_denied, station_exists, port_exists;

    assign index              = index_t'(dst_i[k]);
    assign route              = routes_q[index];
    assign egress_bifurcation = bifurcation_i[station_index_t'(route.egress.station)];

    assign in_table       = 32'(dst_i[k]) < NumRoutes;
    assign programmed     = programmed_q[index];
    assign port_denied    = route.deny[port_i[k]];
    assign station_exists = 32'(route.egress.station) < NumStations;
    assign port_exists    = route.egress.port <= ual_upli_pkg::last_port(egress_bifurcation);

    assign permitted_o[k] = in_table && programmed && !port_denied && station_exists && port_exists;
    assign egress_o[k]    = route.egress;
  end
endmodule
