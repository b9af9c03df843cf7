"""The functions of `tf.sparse` and `tf.sets`, composed from dense ones."""
