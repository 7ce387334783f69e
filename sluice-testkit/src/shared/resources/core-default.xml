<?xml version="1.0"?>
<!--
  Hides Hadoop's file of this name from every module's tests. Iceberg parses that one again for each
  Parquet file it writes and each ORC file it opens, which takes longer than a small file does.
-->
<configuration/>
