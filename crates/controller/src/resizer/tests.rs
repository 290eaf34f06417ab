//! The state machine against a model of its target, on a virtual clock.

mod simulation;
mod tables;
mod world;
