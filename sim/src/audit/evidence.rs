//! The records that an audit works from.

use backswing_guest::Figures;
use backswing_host::Notice;
use backswing_shared::{CorrectionRecord, HitRecord, Ruling, SeenRecord};

/// All that is known of one match.
pub(super) struct Evidence<'a> {
    pub hits: &'a [HitRecord],
    /// The line of its file that each of those is on.
    pub line_numbers: &'a [usize],
    /// Whether the hit log ends in the middle of a line.
    pub cut_off: bool,
    pub notices: &'a [Notice],
    /// How many decisions the host says that it made, if it finished in order.
    pub counted: Option<u64>,
    pub guests: Vec<GuestEvidence<'a>>,
}

/// What one guest wrote down, each in the order that it happened.
pub(super) struct GuestEvidence<'a> {
    pub name: &'a str,
    pub attacks: &'a [SeenRecord],
    pub threats: &'a [SeenRecord],
    pub rulings: Vec<&'a Ruling>,
    pub corrections: &'a [CorrectionRecord],
    /// From its summary. A guest that was killed has none.
    pub figures: Option<&'a Figures>,
}
