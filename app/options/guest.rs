//! A guest's netcode settings.

use backswing_guest::GuestOptions;
use backswing_shared::{InputScheme, Playout, Prediction};
use clap::Args;

use super::arguments::{Arguments, flag};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Guest options")]
pub(crate) struct GuestFlags {
    /// adaptive, lean or fixed:T: how the buffer is sized [classic: adaptive, sharp: lean]
    #[arg(long, value_name = "RULE")]
    pub playout: Option<Playout>,
    /// dual, datagram, reliable or unacked: how steps are sent [classic: dual, sharp: unacked]
    #[arg(long, value_name = "SCHEME")]
    pub inputs: Option<InputScheme>,
    /// reconcile, only or off: where a guest draws its own player [default: reconcile]
    #[arg(long, value_name = "MODE")]
    pub prediction: Option<Prediction>,
}

impl GuestFlags {
    pub fn options(&self) -> GuestOptions {
        let mut options = GuestOptions::default()
            .fresh_sockets(true)
            .prediction(self.prediction.unwrap_or_default());
        if let Some(playout) = self.playout {
            options = options.playout(playout);
        }
        if let Some(inputs) = self.inputs {
            options = options.inputs(inputs);
        }
        options
    }

    pub fn arguments(&self) -> Arguments {
        [
            flag("playout", self.playout),
            flag("inputs", self.inputs),
            flag("prediction", self.prediction),
        ]
        .concat()
    }
}
