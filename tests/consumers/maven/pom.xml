<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>example</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.release>11</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <exec.mainClass>Example</exec.mainClass>
  </properties>

  <repositories>
    <repository>
      <id>plinth</id>
      <url>file://${project.basedir}/../dist/maven</url>
    </repository>
  </repositories>

  <dependencies>
    <dependency>
      <groupId>dev.plinth</groupId>
      <artifactId>plinth</artifactId>
      <version>0.1.0</version>
    </dependency>
    <dependency>
      <groupId>dev.plinth</groupId>
      <artifactId>plinth</artifactId>
      <version>0.1.0</version>
      <classifier>linux-x86_64</classifier>
      <scope>runtime</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.5.0</version>
      </plugin>
    </plugins>
  </build>
</project>
