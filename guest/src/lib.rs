//! The predicting, interpolating side of Backswing.
