"""Where live pictures come from: a stream on the network, or the webcam of a browser."""
