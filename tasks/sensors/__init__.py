"""The modalities other than photos of shoots: their files, masks and traits."""
