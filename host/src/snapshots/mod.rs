//! Sending snapshots: which ones, coded against what, and how many a second.

mod ack_estimate;
pub(crate) mod delta_cache;
pub(crate) mod interest;
pub(crate) mod sender;
