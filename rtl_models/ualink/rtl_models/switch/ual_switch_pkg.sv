/// What the parts of `ual_switch_core` say to each other.
///
/// An *item* is what gets routed: a Request with its data, a multi-beat Read Response, one
/// single-beat Read Response, or a Write Response. A *plane* carries the items of one kind.
/// An item has a *head* (its beat on Req or WrRsp), *data* (beats on OrigData or RdRsp), or both.
package ual_switch_pkg;

  localparam int unsigned Requests       = 0;
  localparam int unsigned ReadResponses  = 1;
  localparam int unsigned WriteResponses = 2;
  localparam int unsigned NumPlanes      = 3;

  typedef logic [7:0] station_t;
  /// A buffer of one ingress port.
  typedef logic [5:0] slot_t;
  /// A number of data beats, 0 to 4.
  typedef logic [2:0] beats_t;

  /// One port of the Switch. Read as a number, it indexes arrays over all ports.
  typedef struct packed {
    station_t   station;
    logic [1:0] port;
  } endpoint_t;

  /// An entry of a route table (10.7).
  typedef struct packed {
    endpoint_t  egress;
    logic [3:0] deny;    // Bit p denies ingress port p.
  } route_t;

  /// Where a beat is stored.
  typedef struct packed {
    endpoint_t ingress;
    slot_t     slot;
  } place_t;

  /// In non-strict mode, two items keep their order if both are `ordered` and the keys are equal.
  typedef struct packed {
    logic       ordered;
    logic [9:0] key;
  } order_t;

  /// The well-formed beats that enter one plane at one station in this cycle. All but `head` and
  /// `data` describe the item that starts now, if one does.
  typedef struct packed {
    ual_upli_pkg::refund_t head;
    ual_upli_pkg::refund_t data;
    beats_t                beats;
    order_t                order;
  } arrival_t;

  /// All that a scheduler has to know of a waiting item.
  typedef struct packed {
    endpoint_t  egress;
    logic [1:0] vc;
    beats_t     beats;
    slot_t      head_slot;
    slot_t      data_slot;  // Of the first beat; the others follow it round the ring.
  } item_t;

  /// The item that an ingress port wants to send next.
  typedef struct packed {
    logic  vld;
    logic  parity;  // Of `item`, as it was queued.
    item_t item;
  } offer_t;

  /// The beats that one egress station takes out of the buffers in this cycle.
  typedef struct packed {
    logic   head_vld;
    logic   data_vld;
    place_t head;
    place_t data;
  } fetch_t;

  /// Which of the fetched beats are to be sent, and how they are paid for.
  typedef struct packed {
    logic       head_vld;
    logic       data_vld;
    logic       head_pool;
    logic       data_pool;
    logic [1:0] port;
    logic       corrupt;    // The item's queue entry fails its parity check.
  } departure_t;

  /// The credit signals of a plane's channels; 0 for a channel that it does not have.
  typedef struct packed {
    ual_upli_pkg::credit_t head;
    ual_upli_pkg::credit_t data;
  } credits_t;

  // A beat is stored with its UPLI parity, which keeps data and control apart. `extra_parity`
  // covers the fields that UPLI parity leaves out: AuthTag and ASI.

  typedef struct packed {
    logic               extra_parity;
    ual_upli_pkg::req_t beat;
  } stored_req_t;

  typedef struct packed {
    logic                  extra_parity;
    ual_upli_pkg::rd_rsp_t beat;
  } stored_rd_rsp_t;

  typedef struct packed {
    logic                  extra_parity;
    ual_upli_pkg::wr_rsp_t beat;
  } stored_wr_rsp_t;

endpackage
