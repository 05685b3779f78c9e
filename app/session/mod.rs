//! Starting or joining a match, real or simulated, and showing how it goes.

pub mod commentary;
pub mod invitations;
pub mod join;
pub mod launcher;
pub mod link_switch;
pub mod port_mapping;
pub mod report;
pub mod simulated;
