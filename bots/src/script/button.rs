//! The keys that a script can tap, hold and release.

use backswing_arena::Input;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Button {
    Swing,
    Shoot,
    Roll,
}

impl Button {
    pub const ALL: [Self; 3] = [Self::Swing, Self::Shoot, Self::Roll];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|button| button.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Swing => "swing",
            Self::Shoot => "shoot",
            Self::Roll => "roll",
        }
    }

    pub fn is_down(self, input: &Input) -> bool {
        match self {
            Self::Swing => input.swing,
            Self::Shoot => input.shoot,
            Self::Roll => input.roll,
        }
    }

    pub fn set(self, input: &mut Input, down: bool) {
        match self {
            Self::Swing => input.swing = down,
            Self::Shoot => input.shoot = down,
            Self::Roll => input.roll = down,
        }
    }
}
