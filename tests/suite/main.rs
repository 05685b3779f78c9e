//! The integration suite.
//!
//! Anything about timing is asserted in virtual time. The tests that start real executables
//! assert only what holds on the slowest machine.

mod audit;
mod bulk;
mod chaos;
mod chaos_narrow;
mod clocks;
mod compare;
mod crypt;
mod dependencies;
mod dialling;
mod dungeon;
mod efficiency;
mod example;
mod executables;
mod faults;
mod fight;
mod floors;
mod frame_loop;
mod hits;
mod host_link;
mod inputs;
mod joining;
mod lab;
mod lab_page;
mod lab_rig;
mod limits;
mod loading;
mod misbehaving;
#[cfg(target_os = "linux")]
mod namespace;
mod narrow;
mod pacing;
mod playout;
mod prediction;
mod process;
mod quic;
#[cfg(target_os = "linux")]
mod real_links;
mod recipes;
mod released;
mod samples;
mod server;
mod sight;
mod solids;
mod stamps;
mod tag;
mod threads;
mod tower;
mod venue;
mod verdicts;
mod waves;
#[cfg(all(feature = "window", target_os = "linux"))]
mod window;
#[cfg(all(feature = "window", target_os = "linux"))]
mod window_desktop;
mod window_film;
mod wire_sample;
