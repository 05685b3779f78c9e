//! `Debug` for handles, so that a user's own types can derive it.

/// Prints only the type's name, because it holds a secret,
/// or a game's types that needn't be `Debug`.
#[doc(hidden)]
#[macro_export]
macro_rules! opaque_debug {
    ($($name:ident $(<$game:ident>)?),+) => {$(
        impl $(<$game: $crate::Game>)? std::fmt::Debug for $name $(<$game>)? {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )+};
}
