//! The integration suite.
//!
//! Anything about timing is asserted in virtual time. The tests that start real executables
//! assert only what holds on the slowest machine.

#[cfg(unix)]
mod agones;
#[cfg(unix)]
mod agones_sidecar;
mod audit;
mod audit_crashes;
mod audit_forgery;
mod browser;
mod bulk;
mod chaos;
mod chaos_narrow;
mod clocks;
mod compare;
#[cfg(target_os = "linux")]
mod coturn;
#[cfg(target_os = "linux")]
mod coturn_rig;
mod crypt;
mod dependencies;
mod dialling;
mod dungeon;
mod efficiency;
mod example;
mod executables;
mod faults;
mod faults_of_time;
mod fight;
mod floors;
mod frame_loop;
mod hidden_change;
mod hits;
mod hooks;
mod host_link;
mod inputs;
#[cfg(target_os = "linux")]
mod internet;
mod joining;
mod lab;
mod lab_findings;
mod lab_opened;
mod lab_page;
mod lab_rig;
mod lab_static;
mod lab_visit;
mod limits;
mod loading;
mod marionette;
#[cfg(unix)]
mod metrics;
mod misbehaving;
#[cfg(target_os = "linux")]
mod namespace;
mod narrow;
mod own_transport;
mod own_transport_rig;
mod pacing;
mod playout;
#[cfg(target_os = "linux")]
mod port_mapping;
#[cfg(target_os = "linux")]
mod port_mapping_mocks;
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
#[cfg(unix)]
mod supervision;
mod tag;
mod threads;
mod tower;
mod turn;
mod turn_garbage;
mod turn_rig;
mod venue;
mod verdicts;
mod waves;
mod web_host;
#[cfg(target_os = "linux")]
mod web_page;
mod web_rig;
#[cfg(all(feature = "window", target_os = "linux"))]
mod window;
#[cfg(all(feature = "window", target_os = "linux"))]
mod window_desktop;
mod window_film;
#[cfg(all(feature = "window", target_os = "linux"))]
mod window_join;
mod wire_sample;
