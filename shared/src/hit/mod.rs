//! Hit tests, and the decisions that come of them.

mod decision;
mod shape;

pub use decision::{Decision, Target, Verdict};
pub use shape::Shape;
