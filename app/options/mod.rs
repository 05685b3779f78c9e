//! Each group of flags, defined once. A group can also write itself out again, for a child process.

mod arguments;
mod bot_spec;
mod guest;
mod host;
pub mod invites;
mod listen;
mod output;
mod run;
mod run_folder;
pub mod turn;

pub(crate) use self::arguments::flag;
pub(crate) use self::bot_spec::BotSpec;
pub(crate) use self::guest::GuestFlags;
pub(crate) use self::host::{DEFAULT_SEED, HostFlags};
pub(crate) use self::listen::{ListenFlags, parse_socket_address};
pub(crate) use self::output::OutputFlags;
pub(crate) use self::run::{BotFlags, HostLinkFlag, RunFlags, TrialFlags};
