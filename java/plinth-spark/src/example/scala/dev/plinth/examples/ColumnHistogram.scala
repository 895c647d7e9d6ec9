package dev.plinth.examples

import dev.plinth.{Bins, Device, DeviceStream, Histogram, ParquetFile, Scan, Source, Split}
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.spark.sql.SparkSession
import org.apache.spark.util.SerializableConfiguration
import scala.util.Using

/** Counts a column's values in even bins, by calling Plinth's Java API in each task. It needs no plugin. */
object ColumnHistogram {
  def main(args: Array[String]): Unit = args match {
    case Array(table, column, bins, lower, upper) =>
      val spark = SparkSession.builder().getOrCreate()
      println(count(spark, table, column, bins.toInt, lower.toDouble, upper.toDouble).mkString(" "))
    case _ =>
      throw new IllegalArgumentException("usage: ColumnHistogram TABLE COLUMN BINS LOWER UPPER")
  }

  def count(spark: SparkSession, table: String, column: String, bins: Int, lower: Double, upper: Double): Array[Long] = {
    val hadoop = new SerializableConfiguration(spark.sparkContext.hadoopConfiguration)
    val paths = spark.sparkContext.parallelize(spark.read.parquet(table).inputFiles.toSeq)
    val countsOfFiles = paths.mapPartitions { paths =>
      // Plinth's objects belong to one process, so each task opens its own. Only the counts travel.
      Using.Manager { use =>
        val stream = use(use(Device.builder().open()).newStream())
        val even = Bins.even(bins, lower, upper)
        paths.map(path => countFile(stream, new HadoopFile(path, hadoop.value), column, even)).toList
      }.get.iterator
    }
    countsOfFiles.fold(new Array[Long](bins))(_.lazyZip(_).map(_ + _))
  }

  private def countFile(stream: DeviceStream, source: Source, column: String, bins: Bins): Array[Long] =
    Using.Manager { use =>
      val file = use(ParquetFile.open(source))
      val reader = use(stream.read(Scan.builder().add(file, Split.all()).columns(column).build()))
      val histogram = use(Histogram.of(stream, reader.schema().fields().get(0).`type`(), bins))
      for (batch <- Iterator.continually(reader.next()).takeWhile(_ != null)) {
        Using.resource(batch)(batch => histogram.add(stream, batch.column(0)))
      }
      histogram.counts(stream)
    }.get

  /** A file of any Hadoop file system, read on the task's own thread. */
  private class HadoopFile(val name: String, hadoop: Configuration) extends Source {
    private val path = new Path(new java.net.URI(name))
    private val files = path.getFileSystem(hadoop)

    override def length(): Long = files.getFileStatus(path).getLen

    override def read(requests: java.util.List[Source.Request]): Unit =
      Using.resource(files.open(path)) { in =>
        requests.forEach { request =>
          val bytes = new Array[Byte](request.buffer().remaining())
          in.readFully(request.offset(), bytes)
          request.buffer().put(bytes)
        }
      }
  }
}
