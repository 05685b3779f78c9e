//! Hit tests, and the decisions that come of them.

mod convex;
mod data;
mod decision;
mod decision_3d;
mod raycast;
mod shape;
mod solid;
mod target;

pub use data::DecisionData;
pub use decision::{Decision, Verdict, are_alike};
pub use shape::Shape;
pub use solid::{Solid, Target3};
pub use target::{Body, Target};
