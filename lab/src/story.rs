//! What a lesson, or a clip of a saved run, hands over to be drawn.

use crate::findings::Findings;
use crate::picture::Camera;
use crate::take::Take;

/// A take, and what a lesson makes of it.
pub(crate) struct Story {
    pub take: Take,
    pub camera: Camera,
    pub findings: Findings,
}
