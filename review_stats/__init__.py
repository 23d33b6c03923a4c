"""What verdicts say: the order of the crops, how many people are missed, and which labels look wrong."""
