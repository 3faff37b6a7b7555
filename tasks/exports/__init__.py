"""An experiment's traits and arrays, in the forms that other programs take."""
