//! The state machine against a model of its target, on a virtual clock.

mod fleet;
mod in_place;
mod in_place_simulation;
mod simulation;
mod tables;
mod unplaced;
mod world;
