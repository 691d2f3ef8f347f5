package io.spillway;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.methods;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses MAIN =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.spillway");

  /** From the top down. */
  private static final List<String> CORE =
      List.of(
          "timer",
          "storage",
          "upkeep",
          "metrics",
          "snapshot",
          "collection",
          "table",
          "retention",
          "limits");

  @Test
  void theCoreUsesOnlyLayersBelow() {
    for (int layer = 1; layer < CORE.size(); layer++) {
      String[] above =
          CORE.subList(0, layer).stream().map(name -> "io.spillway." + name).toArray(String[]::new);
      noClasses()
          .that()
          .resideInAPackage("io.spillway." + CORE.get(layer))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(above)
          .check(MAIN);
    }
  }

  @Test
  void classesOfTheCoreDependOneWay() {
    SliceAssignment byFile =
        new SliceAssignment() {
          @Override
          public SliceIdentifier getIdentifierOf(JavaClass type) {
            return CORE.contains(type.getPackageName().replace("io.spillway.", ""))
                ? SliceIdentifier.of(type.getName().replaceFirst("\\$.*", ""))
                : SliceIdentifier.ignore();
          }

          @Override
          public String getDescription() {
            return "the files of the core";
          }
        };
    slices().assignedFrom(byFile).should().beFreeOfCycles().check(MAIN);
  }

  @Test
  void whatMovesStateReadsOnlyTheClockThatItIsGiven() {
    noClasses()
        .that()
        .resideInAnyPackage(
            "..upkeep", "..collection", "..table", "..retention", "..timer", "..size", "..hot")
        .should()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .check(MAIN);
  }

  @Test
  void eachPackageSaysWhatItOwns() {
    for (JavaClass type : MAIN) {
      assertThat(
              Path.of(
                  "src/main/java", type.getPackageName().replace('.', '/'), "package-info.java"))
          .exists();
    }
  }

  @Test
  void packagesDependOneWay() {
    slices().matching("io.(**)").should().beFreeOfCycles().check(MAIN);
  }

  @Test
  void onlyTheTopPackageIsPublicApi() {
    classes()
        .that()
        .arePublic()
        .and()
        .areTopLevelClasses()
        .and()
        .resideOutsideOfPackage("io.spillway")
        .should()
        .beAnnotatedWith(Internal.class)
        .check(MAIN);
  }

  @Test
  void nativeMethodsStayInTheBridge() {
    methods()
        .that()
        .haveModifier(JavaModifier.NATIVE)
        .should()
        .beDeclaredIn("io.spillway.bridge.Native")
        .check(MAIN);
  }
}
