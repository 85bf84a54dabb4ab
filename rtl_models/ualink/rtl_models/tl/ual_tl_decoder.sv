/// Finds the fields of a received Control Half-Flit (5.9). Combinational.
///
/// FTYPE is at the top of a field, and its lower sectors can look like anything, so the search
/// runs downwards and a field is known by its highest sector.
module ual_tl_decoder
  import ual_tl_pkg::*;
(
  /// Every output is 0 without this.
  input  logic           valid_i,
  input  control_t       control_i,
  output sectors_t       requests_o,
  output sectors_t       responses_o,
  output sectors_t       with_data_o,
  /// `block` is not filled in.
  output payload_t [7:0] payloads_o,
  output credits_t       credits_o,
  /// A reserved FTYPE, a misaligned field, or two counts for one account (5.7).
  output logic           error_o
);
  sectors_t flow_control;
  logic malformed;
  logic [3:0] repeated;

  always_comb begin
    sectors_t covered;
    uncompressed_request_t request, unused_request;
    uncompressed_response_t response, unused_response;
    compressed_request_t short_request, unused_short_request;
    multi_beat_response_t short_response, unused_short_response;

    {request, response, short_request, short_response} = '0;
    {covered, requests_o, responses_o, flow_control, with_data_o, payloads_o, malformed} = '0;
    if (valid_i) begin
      for (int s = 7; s >= 0; s--) begin
        if (!covered[s]) begin
          case (control_i[s][31:28])
            FtypeFlowControl: flow_control[s] = control_i[s] != '0;
            FtypeUncompressedRequest: begin
              if (s % 4 == 3) begin
                request           = control_i[s/4*4+:4];
                covered[s/4*4+:4] = '1;
                requests_o[s]     = 1'b1;
                payloads_o[s]     = request_payload(request);
              end else malformed = 1'b1;
            end
            FtypeUncompressedResponse: begin
              if (s % 2 == 1) begin
                response          = control_i[s/2*2+:2];
                covered[s/2*2+:2] = '1;
                responses_o[s]    = 1'b1;
                payloads_o[s]     = response_payload(response.rd_wr, response.len);
              end else malformed = 1'b1;
            end
            FtypeCompressedRequest: begin
              if (s % 2 == 1) begin
                short_request     = control_i[s/2*2+:2];
                covered[s/2*2+:2] = '1;
                requests_o[s]     = 1'b1;
                if (short_request.cmd != CompressedRead) begin
                  payloads_o[s].byte_enables = short_request.cmd == CompressedWrite;
                  payloads_o[s].beats        = beats_t'(short_request.len) + 3'd1;
                end
              end else malformed = 1'b1;
            end
            FtypeSingleBeatResponse: begin
              responses_o[s] = 1'b1;
              payloads_o[s]  = response_payload(1'b1, 2'd0);
            end
            FtypeMultiBeatResponse: begin
              short_response = control_i[s];
              responses_o[s] = 1'b1;
              payloads_o[s]  = response_payload(short_response.rd_wr, short_response.len);
            end
            default: malformed = 1'b1;
          endcase
          with_data_o[s] = payloads_o[s].beats != '0;
        end
      end
    end
    {unused_request, unused_response}             = {request, response};
    {unused_short_request, unused_short_response} = {short_request, short_response};
  end

  for (genvar c = 0; c < 4; c++) begin : gen_class
    logic [4:0][7:0] counts;  // By account.

    always_comb begin
      flow_control_t field, unused_field;
      data_credits_t group;
      logic [5:0] position;

      {field, group, position, counts, repeated[c]} = '0;
      for (int s = 0; s < 8; s++) begin
        if (flow_control[s]) begin
          field = control_i[s];
          case (c)
            ReqCmd:  group = '{field.req_cmd.t, field.req_cmd.vc, 5'(field.req_cmd.count)};
            RspCmd:  group = '{field.rsp_cmd.t, field.rsp_cmd.vc, 5'(field.rsp_cmd.count)};
            ReqData: group = field.req_data;
            default: group = field.rsp_data;
          endcase
          position = {group.t ? {1'b0, group.vc} : Pool, 3'b000};
          // Not `5'(counts >> position)`, which Verilator 5.052 miscompiles: under a narrowing
          // cast it cuts a packed array before the shift, and so reads only `counts[0]`.
          repeated[c] |= group.count != '0 && counts[position[5:3]] != '0;
          counts |= 40'(group.count) << position;
        end
      end
      unused_field = field;
    end

    assign credits_o[c] = counts;
  end

  assign error_o = malformed || repeated != '0;
endmodule
