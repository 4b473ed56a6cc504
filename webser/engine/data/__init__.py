"""What a run learns from: clips, speakers, splits, augmentation and cached features."""
